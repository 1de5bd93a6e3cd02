"""From feature rows to sleep stages, and what can be said about them."""

from somnicta._lazy import lazy_names

__all__, __getattr__ = lazy_names(
    __name__,
    {
        "Agreement": "comparison",
        "Day": "statistics",
        "SleepPeriod": "statistics",
        "SleepStager": "stager",
        "SleepStatistics": "architecture",
        "SleepSummary": "statistics",
        "StageStatistics": "architecture",
        "Stream": "stream",
        "Validation": "validation",
        "agreement": "comparison",
        "cohen_kappa": "comparison",
        "compute_features": "export",
        "epochs_to_review": "review",
        "summarize": "statistics",
    },
)
