"""Figures, and the report that gathers them on one page."""

from typing import TYPE_CHECKING

from somnicta._lazy import lazy_names

if TYPE_CHECKING:
    from somnicta.report.page import write_report as write_report
    from somnicta.report.raster import plot_raster as plot_raster
    from somnicta.report.rhythms import plot_periodogram as plot_periodogram
    from somnicta.report.rhythms import plot_phase as plot_phase
    from somnicta.report.rhythms import plot_state_rates as plot_state_rates
    from somnicta.report.sentences import Finding as Finding
    from somnicta.report.sentences import findings as findings
    from somnicta.report.skill import forecast_figure as forecast_figure
    from somnicta.report.skill import plot_chance as plot_chance
    from somnicta.report.skill import plot_cohort as plot_cohort
    from somnicta.report.skill import plot_lead_times as plot_lead_times
    from somnicta.report.skill import plot_policy_map as plot_policy_map
    from somnicta.report.skill import plot_reliability as plot_reliability
    from somnicta.report.skill import plot_sensitivity as plot_sensitivity
    from somnicta.report.staging import plot_confusion as plot_confusion
    from somnicta.report.staging import plot_hypnogram as plot_hypnogram
    from somnicta.report.staging import plot_probabilities as plot_probabilities
    from somnicta.report.staging import plot_spectrogram as plot_spectrogram
    from somnicta.report.staging import staging_figure as staging_figure
    from somnicta.report.study import Study as Study
    from somnicta.report.style import check_figure_name as check_figure_name
    from somnicta.report.style import save_figure as save_figure
    from somnicta.report.timeline import plot_timeline as plot_timeline

__all__, __getattr__ = lazy_names(
    __name__,
    {
        "Study": "study",
        "write_report": "page",
        "findings": "sentences",
        "Finding": "sentences",
        "staging_figure": "staging",
        "plot_hypnogram": "staging",
        "plot_spectrogram": "staging",
        "plot_probabilities": "staging",
        "plot_confusion": "staging",
        "plot_raster": "raster",
        "forecast_figure": "skill",
        "plot_timeline": "timeline",
        "plot_chance": "skill",
        "plot_sensitivity": "skill",
        "plot_policy_map": "skill",
        "plot_lead_times": "skill",
        "plot_reliability": "skill",
        "plot_cohort": "skill",
        "plot_periodogram": "rhythms",
        "plot_phase": "rhythms",
        "plot_state_rates": "rhythms",
        "save_figure": "style",
        "check_figure_name": "style",
    },
)
