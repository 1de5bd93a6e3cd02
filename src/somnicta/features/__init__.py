"""From samples to one row of features per epoch."""

from somnicta._lazy import lazy_names

__all__, __getattr__ = lazy_names(
    __name__,
    {
        "BandRecipe": "bands",
        "Epochs": "recipe",
        "PublishedFeatures": "published",
        "Recipe": "recipe",
        "WaveletRecipe": "wavelets",
        "extract": "extraction",
        "stimulation_lines": "lines",
    },
)
