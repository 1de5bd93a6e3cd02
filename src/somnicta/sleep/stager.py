"""`SleepStager`: train on a patient's labels, then stage their recordings."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from typing import Any, Self

from somnicta.core.errors import SomnictaError
from somnicta.core.hypnogram import Hypnogram
from somnicta.core.time import Duration
from somnicta.core.work import Work
from somnicta.io.files import PathLike
from somnicta.sleep.emission import TrainingSet
from somnicta.sleep.inputs import Input, as_input
from somnicta.sleep.methods import method_named
from somnicta.sleep.model import Model
from somnicta.sleep.preparation import Preparation
from somnicta.sleep.screening import POSTICTAL
from somnicta.sleep.staging import stage_table, warn_if_foreign, without_drift
from somnicta.sleep.storage import load_model, save_model
from somnicta.sleep.stream import Stream
from somnicta.sleep.training import fit_model
from somnicta.sleep.validation import Validation, cross_validate


class SleepStager:
    """Stages sleep from EEG, intracranial signals or tables of features.

    Parameters
    ----------
    method
        ``"default"``, or a published one: ``"kde"``, ``"kde-nc"``, ``"kde-causal"``,
        ``"gaussian"``, ``"gaussian-causal"`` or ``"naive-bayes"``.
    epoch
        Length of an epoch in seconds. The default is that of the labels.
    postictal
        How long after a known seizure's end epochs are left out.

    Attributes
    ----------
    label_counts
        How many usable epochs of each stage the last fit learned from.
    validation
        The estimate of accuracy from the last fit, if one was asked for.
    """

    def __init__(
        self,
        method: str = "default",
        *,
        epoch: Duration | None = None,
        postictal: Duration = POSTICTAL,
    ) -> None:
        method_named(method)
        self.method, self.epoch, self.postictal = method, epoch, postictal
        self.label_counts: dict[str, int] = {}
        self.validation: Validation | None = None
        self._model: Model | None = None

    @classmethod
    def pretrained(cls) -> Self:
        """The ready-trained stager for scalp EEG, which needs no labels."""
        from somnicta.sleep import pretrained

        return cls._holding(pretrained.load())

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a model file."""
        return cls._holding(load_model(path))

    def save(self, path: PathLike) -> None:
        """Write a model file. It holds no signal, no times and no pickle."""
        save_model(self.model, path)

    @property
    def model(self) -> Model:
        """What was learned: the stages, channels, features and classifier."""
        if self._model is None:
            raise SomnictaError(
                "This stager is not trained. Call fit, or use SleepStager.load or .pretrained."
            )
        return self._model

    def fit(
        self,
        recording: "Input | Sequence[Input]",
        labels: Hypnogram | Sequence[Hypnogram | None] | None = None,
        *,
        stimulation: Any = None,
        seizures: Any = None,
        validate: bool = False,
        work: Work | None = None,
    ) -> Self:
        """Learn a patient's stages.

        Parameters
        ----------
        recording
            A recording or a DataFrame of features, or a list of them.
        labels
            A hypnogram for each. It may cover only a part, and is joined by time. A table with a
            ``stage`` column needs none.
        stimulation
            The stimulation frequency in Hz, or a schedule of (onset, duration, frequency). For a
            list of recordings, give one for all or a list with one for each.
        seizures
            Onsets, or (start, end) pairs, to leave out with their postictal margin. For a list
            of recordings, give dates and times for all or a list with one entry for each.
        validate
            Whether to estimate the accuracy too, into `validation`.
        work
            Where features are computed, and who hears of progress.

        Returns
        -------
        SleepStager
            This stager.
        """
        preparation = Preparation(stimulation, seizures, self.postictal, work)
        training, recipe = preparation.for_method(self.method, self.epoch, recording, labels)
        return self._learn(partial(fit_model, self.method, recipe=recipe), training, validate, work)

    def adapt(
        self,
        recording: "Input | Sequence[Input]",
        labels: Hypnogram | Sequence[Hypnogram | None] | None = None,
        *,
        stimulation: Any = None,
        seizures: Any = None,
        validate: bool = False,
        work: Work | None = None,
    ) -> Self:
        """Personalise the ready-trained stager, from a few minutes to a few nights of labels.

        The parameters are those of `fit`.

        Returns
        -------
        SleepStager
            A new stager. This one stays as it is.
        """
        from somnicta.sleep import pretrained

        if not self.model.scalp_only:
            raise SomnictaError(
                "Only the ready-trained stager adapts. For your own, fit again on all the labels."
            )
        preparation = Preparation(stimulation, seizures, self.postictal, work)
        training = preparation.for_model(self.model, recording, labels)
        personal = self._holding(self.model)
        personal.postictal = self.postictal
        return personal._learn(partial(pretrained.adapt, self.model), training, validate, work)

    def stage(
        self,
        recording: "Input",
        causal: bool = False,
        *,
        stimulation: Any = None,
        seizures: Any = None,
        drift: bool = False,
        work: Work | None = None,
    ) -> Hypnogram:
        """Give every epoch a stage, or ``UNKNOWN`` with a reason.

        Parameters
        ----------
        recording
            A recording, or a DataFrame with the model's features.
        causal
            Whether to use no sample after each epoch's end.
        stimulation
            The stimulation frequency in Hz, or a schedule of (onset, duration, frequency).
        seizures
            Onsets, or (start, end) pairs. They and their postictal margin are ``UNKNOWN``.
        drift
            Whether to map the whole recording's features onto those of training first.
        work
            Where features are computed, and who hears of progress.

        Returns
        -------
        Hypnogram
            With the probability of each stage.
        """
        if drift and (causal or self.model.classifier.offline is None):
            raise SomnictaError(
                "Mapping drift looks at the whole recording, so it cannot be causal. Drop one."
            )
        preparation = Preparation(stimulation, seizures, self.postictal, work)
        table = preparation.table_for(self.model, as_input(recording))
        table = without_drift(self.model, table) if drift else table
        executor = work.executor if work else None
        hypnogram = stage_table(self.model, table, causal=causal, executor=executor)
        warn_if_foreign(hypnogram, table.name)
        return hypnogram

    def stream(
        self, fs: float, *, stimulation: Any = None, start: datetime | None = None
    ) -> Stream:
        """Begin staging live.

        Parameters
        ----------
        fs
            Sampling frequency in Hz.
        stimulation
            The stimulation frequency in Hz, or a schedule.
        start
            Date and time of the first sample.
        """
        return Stream(self.model, fs, stimulation, start)

    def __repr__(self) -> str:
        return f"SleepStager(method={self.method!r})"

    @classmethod
    def _holding(cls, model: Model) -> Self:
        stager = cls()
        stager.method, stager._model = model.method, model
        return stager

    def _learn(
        self,
        fit: Callable[[TrainingSet], Model],
        training: TrainingSet,
        validate: bool,
        work: Work | None,
    ) -> Self:
        self._model, self.label_counts = fit(training), training.counts
        progress = work.progress if work else None
        self.validation = cross_validate(training, fit, progress) if validate else None
        return self
