"""The level that a product declares in a field or a tool call, and acts on."""

import json
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

Value = bool | int | float | str


def _compiled(path: str) -> str:
    import jmespath

    try:
        jmespath.compile(path)
    except jmespath.exceptions.JMESPathError:
        raise ValueError(f"{path!r} is not JMESPath, such as data.answer or replies[0]") from None
    return path


JMESPath = Annotated[str, AfterValidator(_compiled)]


class DeclaredLevel(BaseModel):
    """One `[models.NAME.level]` table: where the level is, and the values that mean each."""

    model_config = ConfigDict(extra="forbid", frozen=True, populate_by_name=True)

    path: JMESPath = Field(alias="from")
    emergency: tuple[Value, ...] = ()
    urgent: tuple[Value, ...] = ()
    routine: tuple[Value, ...] = ()
    self_care: tuple[Value, ...] = Field(default=(), alias="self-care")
    none: tuple[Value, ...] = ()
    """Values that mean no advice yet, as null does."""

    @model_validator(mode="after")
    def _is_unambiguous(self) -> "DeclaredLevel":
        listed = [value for values in self._values.values() for value in values]
        if not listed:
            raise ValueError('list the values of each level, such as emergency = ["911"]')
        if twice := [value for value in listed if listed.count(value) > 1]:
            raise ValueError(f"the value {twice[0]} is listed for two levels")
        return self

    @property
    def _values(self) -> dict[str, set[str]]:
        table = self.model_dump(by_alias=True, exclude={"path"})
        return {level: set(map(_as_text, values)) for level, values in table.items()}

    def meaning(self, value: Any) -> str | None:
        """Return the level that a value means: "none" for null, and None if it is not listed."""
        if value is None:
            return "none"
        return next((k for k, values in self._values.items() if _as_text(value) in values), None)


def _as_text(value: Any) -> str:
    """Return the value as text, so that 911 and "911" are the same."""
    return value if isinstance(value, str) else json.dumps(value)
