"""API keys."""

from pydantic import BaseModel, ConfigDict, Field

from rowcast.service import access
from rowcast.service.ports import Service
from rowcast.service.routes.guard import Id, ModelFilter, Page, TheCaller, TheService, new_router
from rowcast.service.storage import layout, store
from rowcast.service.storage.records import Key

router = new_router("keys")


class NewKey(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    name: str = Field(min_length=1, max_length=100, description="What it is for.")
    model: str | None = Field(
        None, min_length=1, max_length=layout.NAME_CHARACTERS, description="Allow only classifying with this model."
    )
    days: float | None = Field(None, gt=0, le=36_500, description="It ends with its maker in any case.")


class KeyView(BaseModel):
    id: str
    name: str
    model: str | None
    created: float
    expires: float | None
    parent: str | None = Field(description="The key that made it, and with which it is revoked.")
    active: bool = Field(description="False once it has expired, or the token or user that made it has ended.")


class CreatedKey(KeyView):
    key: str = Field(description="Shown only this once.")


class Keys(BaseModel):
    keys: list[KeyView]
    next: float | None


def _view(service: Service, key: Key) -> KeyView:
    return KeyView.model_validate(dict(key) | {"active": access.is_active(service, key)})


@router.post("/keys", status_code=201)
def create_key(body: NewKey, service: TheService, caller: TheCaller) -> CreatedKey:
    key, secret = access.create_key(service.records, body.name, body.model, body.days, caller)
    return CreatedKey(**dict(_view(service, key)), key=secret)


@router.get("/keys")
def list_keys(service: TheService, page: Page, model: ModelFilter = None) -> Keys:
    """With `model`, the keys that can ask it: its own, and those for all models."""

    def wanted(key: Key) -> bool:
        return model is None or key.model in (None, model.lower())

    found, next_ = store.keys(service.records).search(wanted, page.limit, page.before)
    return Keys(keys=[_view(service, key) for key in found], next=next_)


@router.delete("/keys/{id}", status_code=204)
def revoke_key(id: Id, service: TheService) -> None:
    """Also revokes the keys that it made, and theirs."""
    access.revoke_key(service.records, id)
