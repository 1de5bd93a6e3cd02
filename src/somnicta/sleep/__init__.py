"""From feature rows to sleep stages, and what can be said about them."""

from somnicta._lazy import lazy_names

__all__, __getattr__ = lazy_names(
    __name__,
    {
        "Agreement": "agreement",
        "SleepStager": "stager",
        "SleepStatistics": "architecture",
        "SleepSummary": "statistics",
        "Stream": "stream",
        "Validation": "validation",
        "cohen_kappa": "agreement",
        "compute_features": "export",
        "epochs_to_review": "review",
        "summarize": "statistics",
    },
)
