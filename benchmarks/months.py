"""One model's months over HTTP, in steps that may be cut short and sent again. Each checks that nothing was lost."""

import io
from pathlib import Path

import httpx
import pandas as pd

from benchmarks import generated
from benchmarks.jobs import succeeded, upload_files
from tests.months import month
from tests.related.shop import shop
from tests.samples import saved

ROWS = 200
MODEL = "/v1/models/monthly"
_QUICK = {"model": "naive_bayes", "promote": "always"}


class Months:
    def __init__(self, folder: Path) -> None:
        self.done: list[str] = []
        self._folder, self._sent = folder, ""
        self._steps = (
            self.workbook,
            self.outcomes,
            self.outcomes_file,
            self.rule,
            self.append,
            self.related,
            self.health,
        )

    @property
    def _number(self) -> int:
        return 1 + len(self.done) // len(self._steps)

    @property
    def _rows(self) -> pd.DataFrame:
        return month(self._number, ROWS)

    def begin(self, client: httpx.Client) -> None:
        succeeded(
            client, upload_files(client, "/v1/jobs", saved(self._folder, month(0, ROWS), "monthly.csv"), **_QUICK)
        )

    def step(self, client: httpx.Client) -> None:
        step = self._steps[len(self.done) % len(self._steps)]
        step(client)
        self._sent = ""
        self.done.append(step.__name__)

    def finish(self, client: httpx.Client) -> None:
        """To the end of a month."""
        while not self.done or len(self.done) % len(self._steps):
            self.step(client)

    def _job(self, client: httpx.Client, route: str, path: Path, *related: Path, **options: object) -> dict:
        """An upload that was accepted is never sent again."""
        self._sent = self._sent or upload_files(client, route, path, related, **options)
        return succeeded(client, self._sent)

    def workbook(self, client: httpx.Client) -> None:
        new, path = self._rows.drop(columns="left"), self._folder / "new.xlsx"
        path.write_bytes(generated.workbook(notes=pd.DataFrame({"note": ["Kept."]}), new=new))
        job = self._job(client, f"{MODEL}/files", path, format="xlsx")
        sheets = pd.read_excel(io.BytesIO(client.get(f"/v1/jobs/{job['id']}/result").content), None, engine="openpyxl")
        assert sheets["new"][new.columns].equals(new) and sheets["new"].prediction.notna().all()
        assert sheets["notes"].note.tolist() == ["Kept."]

    def outcomes(self, client: httpx.Client) -> None:
        told = [{"id": row.customer_id, "outcome": row.left} for row in self._rows[: ROWS // 2].itertuples()]
        assert client.post(f"{MODEL}/outcomes", json={"outcomes": told}).json()["matched"] == len(told)

    def outcomes_file(self, client: httpx.Client) -> None:
        path = saved(self._folder, self._rows[ROWS // 2 :][["customer_id", "left"]], "outcomes.csv")
        assert self._job(client, f"{MODEL}/outcomes/files", path)["taken"]["matched"] == ROWS // 2

    def rule(self, client: httpx.Client) -> None:
        client.put(f"{MODEL}/rule", json={"cost": self._number, "gain": 1000}).raise_for_status()

    def append(self, client: httpx.Client) -> None:
        (path := self._folder / "monthly.db").write_bytes(generated.database(customers=self._rows))
        job = self._job(client, "/v1/jobs", path, append=True, **_QUICK)
        assert job["report"]["rows"] == ROWS * (self._number + 1), job["report"]["rows"]

    def related(self, client: httpx.Client) -> None:
        buyers, orders = shop(60, self._number)
        paths = saved(self._folder, buyers, "buyers.csv"), saved(self._folder, orders, "orders.csv")
        assert self._job(client, "/v1/jobs", *paths, **_QUICK)["report"]["joins"][0]["table"] == "orders"

    def health(self, client: httpx.Client) -> None:
        health = client.get(f"{MODEL}/health").json()
        assert health["answers"] == health["outcomes"] == ROWS * self._number, health
        assert client.get(f"{MODEL}/rule").json()["rule"]["cost"] == self._number
