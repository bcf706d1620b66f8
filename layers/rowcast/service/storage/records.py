"""What the service stores. Records are small: reports, previews and models are files that they point to."""

import time
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, model_validator

from rowcast.contest.verdict import Contest
from rowcast.history.planning import Identity
from rowcast.history.profiles import Traits
from rowcast.history.suggestions import Suggestions
from rowcast.messages import Sentence
from rowcast.model.amounts.report import AmountMetrics
from rowcast.model.decisions.asking import Asked
from rowcast.model.drift import Drift
from rowcast.model.report import Metrics
from rowcast.service.health.records import OutcomeFile, PastDate, Taken
from rowcast.service.resources import Estimate, Placement
from rowcast.settings import Method, Settings, Terms
from rowcast.tables.output.writing import Format

FORMAT = 2  # Every field added since format 1 has a default, so those records are read as they are.
MOST_DRIFTS = 20

Status = Literal[
    "awaiting_upload",
    "queued",
    "scanning",
    "choosing",
    "training",
    "classifying",
    "publishing",
    "succeeded",
    "failed",
    "cancelled",
]
Machine = Literal["auto", "separate"]
Promotion = Literal["auto", "always", "never"]
Probability = Annotated[float, Field(ge=0, le=1)]
VersionNumber = Annotated[int, Field(ge=1, le=10**9)]


class Record(BaseModel):
    format: int = FORMAT
    id: str
    created: float = Field(default_factory=time.time)

    @property
    def order(self) -> float:
        """Its place in its collection's list."""
        return self.created


class Caller(BaseModel):
    """Who made a request."""

    user: str | None = None  # Who signed in, or on whom the key depends.
    key: str | None = None  # The id of the API key, with its `model` and `expires`.
    model: str | None = None
    expires: float | None = None


class Upload(BaseModel):
    key: str
    version: str | None = None  # S3's, so that a later upload to the same key changes nothing.
    size: int
    time: float = Field(default_factory=time.time)  # When a job last took it.
    arrived: float | None = None  # If that was earlier.

    @property
    def arrival(self) -> float:
        return self.arrived or self.time


class Part(BaseModel):
    """One of the files that make up a version's table, and how to read it."""

    upload: Upload
    filename: str
    sheet: str | None
    encoding: str | None


class RelatedFile(BaseModel):
    filename: str
    upload: Upload | None = None  # Until it arrives.


class Scanned(BaseModel):
    """What the start of a table showed, scaled to the whole."""

    target: str
    traits: Traits
    identity: Identity


class Scoring(Asked):
    """How to classify a file."""

    version: VersionNumber | None = Field(None, description="Default: the current one.")
    rule: Terms | None = Field(None, description="In place of the model's whole rule. Default: the one now in use.")
    sheet: str | None = Field(None, max_length=255)
    encoding: str | None = Field(None, max_length=40, description="A text file's code page. Default: found.")
    format: Format = "csv"
    id_column: str | None = Field(None, max_length=255, description="By which answers are remembered. Default: found.")
    date: PastDate | None = Field(None, description="The day that the answers are remembered under. Default: today.")


class Outcome(BaseModel):
    """What a list shows of a trained model."""

    target: str
    rows: int
    method: Method
    classic_model: str | None = None
    headline: str
    better_than_guessing: bool
    metrics: Metrics | AmountMetrics
    ranks: str | None  # The outcome that a cut-off applies to.
    spare: str | None = None  # Where it ranks none: the outcome that it would, under a cut-off or costs.
    can_flag: bool = True  # False where it is known to have neither.

    @property
    def is_amount(self) -> bool:
        return isinstance(self.metrics, AmountMetrics)

    @property
    def flagged(self) -> tuple[str, str | None]:
        """The column and the class that a rule is about."""
        return self.target, self.ranks or self.spare


class Job(Record):
    kind: Literal["train", "classify"] = "train"
    model: str  # The name of the model that it trains or uses.
    filename: str
    status: Status = "awaiting_upload"
    progress: float = 0
    doing: str = "Waiting for the file"
    error: Sentence | None = None
    finished: float | None = None
    uploader: Caller = Caller()  # To whom its upload address was given.
    upload: Upload | None = None
    related: list[RelatedFile] = []
    related_sheets: bool = False  # Whether the upload's other sheets are related tables.
    estimate: Estimate | None = None
    placement: Placement | None = None
    attempt: int = 1
    version: int | None = None  # The one that it made or used.
    # Training:
    settings: Settings = Settings()
    inherited_from: int | None = None  # The version that gave some of the settings.
    inherited: list[str] = []  # Their names.
    earlier: list[Part] = []  # The files that its upload is added to, the oldest first.
    choose: bool = False  # Until the choice is made.
    method_once: bool = False  # Its method was picked for this table only, so later uploads do not inherit it.
    machine: Machine = "auto"
    promote: Promotion = "auto"
    scanned: Scanned | None = None
    has_preview: bool = False
    suggestions: Suggestions | None = None
    token: str | None = None
    choose_by: float | None = None
    outcome: Outcome | None = None
    rival: str | None = None  # The job of the version that `contest` was with.
    contest: Contest | None = None
    held: str | None = None  # Why its version did not become the current one.
    retried_as: str | None = None  # The latest job that trains on its upload again.
    explored: bool = False
    new_terms: dict[str, float | None] = {}  # What its request said about the rule.
    # Classifying:
    scoring: Scoring = Scoring()
    sheets: list[str] = []  # Those of a workbook, once it has been opened.
    held_out_of: str | None = None  # The training job whose held-out answers it writes.
    suspect_rows: int | None = None
    result: str | None = None  # The scored file's key.
    id_column: str | None = None  # By which its answers are remembered.
    outcome_file: OutcomeFile | None = None  # For a file of true outcomes, in place of rows to classify.
    taken: Taken | None = None

    @property
    def uploads(self) -> list[Upload]:
        every = [*(part.upload for part in self.earlier), self.upload, *(file.upload for file in self.related)]
        return [upload for upload in every if upload]

    @property
    def has_related(self) -> bool:
        return bool(self.related) or self.related_sheets

    @property
    def ended(self) -> bool:
        return self.status in ("succeeded", "failed", "cancelled")


class Version(Record):
    """Never changed. Its id is its number."""

    number: int
    job: str
    filename: str
    uploaded: float
    settings: Settings
    method_once: bool = False
    outcome: Outcome
    arrived: float | None = None  # When its file first came, which for a retraining is before `uploaded`.
    added_to: list[str] = []  # The names of the earlier files whose rows it has too.
    rival: int | None = None  # The version that `contest` was with.
    contest: Contest | None = None

    @property
    def order(self) -> float:
        return self.number


class SavedRule(BaseModel):
    terms: Terms
    version: int  # For which it was set.
    outcome: tuple[str, str | None] | None = None  # It holds for every version that flags this. None: for no other.

    def fits(self, version: Version) -> bool:
        can_follow = version.outcome.flagged[1] is not None or not self.terms.flag_rows
        return self.version == version.number or (self.outcome == version.outcome.flagged and can_follow)


class NamedModel(Record):
    """Its id is its name. It holds a copy of the current version, so that classifying reads one record."""

    current: Version
    latest: int
    held: dict[int, str] = {}  # For each of the last few versions, why it waits for promotion, or "".
    deleted: list[int] = []  # Versions that are gone, or going.
    rules: list[SavedRule] = []  # The latest first. See `service.rules`.
    cutoffs: dict[int, float] = Field({}, exclude=True)  # Format 1's, by version. They are read as `rules`.

    @model_validator(mode="after")
    def _cutoffs_are_rules(self) -> Self:
        for number, cutoff in self.cutoffs.items():
            outcome = self.current.outcome.flagged if number == self.current.number else None
            self.rules.append(SavedRule(terms=Terms(cutoff=cutoff), version=number, outcome=outcome))
        self.cutoffs = {}
        return self


class Key(Record):
    name: str
    model: str | None  # The one model that it may classify with; None for everything.
    secret_hash: str
    expires: float | None = None
    parent: str | None = None  # The key that made it.
    user: str | None = None  # Who made it, or the first key of its line. Format 1 did not record that.

    @property
    def expired(self) -> bool:
        return self.expires is not None and self.expires <= time.time()


class Batch(Record):
    """Entries of `health.ledger`: in the record itself, or in a file."""

    version: int  # 0 for outcomes.
    classes: int  # 0 for outcomes and for amounts.
    size: int
    data: str = ""  # In base 64.
    file: str | None = None
    job: str | None = None  # That of the file that they came from. They go when it does.


class DriftSample(Record):
    """How some rows that a version answered differ from its training rows."""

    version: int
    day: int
    rows: int
    drift: list[Drift] = Field(max_length=MOST_DRIFTS)
    job: str | None = None


class Leases(Record):
    expiry: dict[str, float] = {}  # By job.


class Tally(Record):
    value: float = 0
