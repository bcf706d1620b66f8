"""API keys."""

from pydantic import BaseModel, ConfigDict, Field

from rowcast.service import access, layout, store
from rowcast.service.routes.guard import Id, Page, TheService, new_router

router = new_router("keys")


class NewKey(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str = Field(min_length=1, max_length=100, description="What it is for.")
    model: str | None = Field(
        None, min_length=1, max_length=layout.NAME_CHARACTERS, description="Allow only classifying with this model."
    )
    days: float | None = Field(None, gt=0, le=36_500, description="Default: it does not expire.")


class KeyView(BaseModel):
    id: str
    name: str
    model: str | None
    created: float
    expires: float | None


class CreatedKey(KeyView):
    key: str = Field(description="Shown only this once.")


class Keys(BaseModel):
    keys: list[KeyView]
    next: float | None


@router.post("/keys", status_code=201)
def create_key(body: NewKey, service: TheService) -> CreatedKey:
    key, secret = access.create_key(service.records, body.name, body.model, body.days)
    return CreatedKey.model_validate(dict(key) | {"key": secret})


@router.get("/keys")
def list_keys(service: TheService, page: Page) -> Keys:
    found, next_ = store.keys(service.records).page(page.limit, page.before)
    return Keys(keys=[KeyView.model_validate(dict(key)) for key in found], next=next_)


@router.delete("/keys/{id}", status_code=204)
def revoke_key(id: Id, service: TheService) -> None:
    access.revoke_key(service.records, id)
