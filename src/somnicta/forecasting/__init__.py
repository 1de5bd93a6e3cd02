"""Scoring of seizure alarms, forecasts and detections, on recorded time and against chance."""

from somnicta.forecasting.analytic import (
    random_predictor_p,
    random_predictor_sensitivity,
    snyder_p,
    snyder_sensitivity,
)
from somnicta.forecasting.assessment import Assessment, Cohort, assess
from somnicta.forecasting.cohort import CohortReport, pool
from somnicta.forecasting.confusion import (
    AlarmClassification,
    alarm_classification,
    lead_time_summary,
    observed_lead_times,
)
from somnicta.forecasting.curves import Curve, OperatingPoint, sensitivity_curve
from somnicta.forecasting.detection import DetectionReport, DetectionRules, score_detections
from somnicta.forecasting.evaluation import evaluate, evaluate_stream
from somnicta.forecasting.metrics import MetricsReport
from somnicta.forecasting.performance import ChanceTest, Performance, StateFigures
from somnicta.forecasting.policy import AlarmPolicy
from somnicta.forecasting.probability import (
    ProbabilityScores,
    ReliabilityBin,
    onset_labels,
    probability_scores,
)
from somnicta.forecasting.sweeps import Sweep, sweep_policies, sweep_thresholds

__all__ = [
    "AlarmClassification",
    "AlarmPolicy",
    "Assessment",
    "ChanceTest",
    "Cohort",
    "CohortReport",
    "Curve",
    "DetectionReport",
    "DetectionRules",
    "MetricsReport",
    "OperatingPoint",
    "Performance",
    "ProbabilityScores",
    "ReliabilityBin",
    "StateFigures",
    "Sweep",
    "alarm_classification",
    "assess",
    "evaluate",
    "evaluate_stream",
    "lead_time_summary",
    "observed_lead_times",
    "onset_labels",
    "pool",
    "probability_scores",
    "random_predictor_p",
    "random_predictor_sensitivity",
    "score_detections",
    "sensitivity_curve",
    "snyder_p",
    "snyder_sensitivity",
    "sweep_policies",
    "sweep_thresholds",
]
