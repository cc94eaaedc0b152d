"""What a user can say about one question set, in `[tool.medrel.sets.NAME]`."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from medrel_checks.items.headings import USUAL, Columns
from medrel_checks.items.rows import column_name
from medrel_checks.items.urgency import URGENCIES, is_urgency

_Value = str | bool | int


class SetSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    path: str | None = None
    columns: dict[str, str | list[str]] = {}
    """The file's column for each role. `options` may list several; "" switches a role off."""
    key_base: Literal[0, 1] | None = None
    """The number that means the first option."""
    key_kind: Literal["letter", "number", "text"] | None = None
    header: bool | None = None
    sheet: str | None = None
    encoding: str | None = None
    delimiter: str | None = Field(default=None, pattern=r'^[^"\r\n]$')
    option_separator: str | None = Field(default=None, min_length=1)
    """What stands between options that share one cell."""
    list_separator: str | None = Field(default=None, min_length=1)
    """What separates a cell's turns or statements, as a line break does. By default a bar."""
    urgency_levels: dict[str, str] = {}
    """The level, or range of levels, that each of the file's own labels stands for."""
    clinician: str | list[str] = []
    """The clinician's speaker label in transcripts, or several to try in turn."""
    patient: str | list[str] = []
    skip_bad_rows: bool = False
    """Whether rows that cannot be used are left out and named, in place of a refusal."""
    where: dict[str, _Value | Annotated[list[_Value], Field(min_length=1)]] = {}
    """Keeps the rows that have this value, or one of these, in each of these columns."""
    public_name: str | None = None
    split: str | None = None
    published: bool | None = None
    nota_valid: bool | None = None
    """The value for items that do not state their own."""

    def stated_columns(self) -> Columns:
        """The setting `columns` with normalised names. A role that is switched off has none."""
        listed = {role: [c] if isinstance(c, str) else c for role, c in self.columns.items()}
        return {role: [column_name(n) for n in names if n] for role, names in listed.items()}

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        if name is not None:
            try:
                "a".encode(name)
            except LookupError:
                raise ValueError(f"{name!r} is not a text encoding; try 'cp1252'") from None
        return name

    @field_validator("urgency_levels")
    @classmethod
    def _known_levels(cls, levels: dict[str, str]) -> dict[str, str]:
        for label, level in levels.items():
            if not is_urgency(level):
                raise ValueError(f"{label} is {level!r}; the levels are {', '.join(URGENCIES)}")
        return levels

    @field_validator("columns")
    @classmethod
    def _known_roles(cls, columns: dict[str, str | list[str]]) -> object:
        for role, column in columns.items():
            if role not in USUAL:
                raise ValueError(f"{role!r} is no role; the roles are {', '.join(USUAL)}")
            if role != "options" and not isinstance(column, str):
                raise ValueError(f"{role} takes one column; only options takes a list")
        return columns
