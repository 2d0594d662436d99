"""The one source that a snapshot is, its record counts, and who is calling."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from fastapi import APIRouter, Response

import conceptset
from conceptset.arrays import ABSENT
from conceptset.errors import NotFoundError

from ..dependencies import Caller, CurrentSnapshot
from ..responses import json_response
from ..routing import Route
from .limits import ConceptIds
from .replies import list_reply

SOURCE_KEY = "CONCEPTSET"
DIALECT = "postgresql"

#: ATLAS compares this with its own version. It is the WebAPI whose answers we give.
_WEBAPI_VERSION = "2.15.1"
_DAIMONS = ("CDM", "Vocabulary", "Results")
_SOURCE = {
    "sourceId": 1,
    "sourceName": "conceptset",
    "sourceDialect": DIALECT,
    "sourceKey": SOURCE_KEY,
    "daimons": [
        {"sourceDaimonId": number, "daimonType": kind, "tableQualifier": "snapshot", "priority": 1}
        for number, kind in enumerate(_DAIMONS, 1)
    ],
}

router = APIRouter(route_class=Route)


@router.get("/info")
async def server_info() -> Response:
    release = {"milestoneId": 0, "releaseTag": "*"}
    build = {
        "artifactVersion": f"conceptset {conceptset.__version__}",
        **dict.fromkeys(("build", "timestamp", "branch", "commitId"), "NA"),
        "atlasRepositoryInfo": release,
        "webapiRepositoryInfo": release,
    }
    configuration = {
        "security": {"enabled": False, "samlEnabled": False, "samlActivated": False},
        "person": {"viewDatesPermitted": False},
        "heracles": {},
        "plugins": {},
    }
    return json_response(
        {"version": _WEBAPI_VERSION, "buildInfo": build, "configuration": configuration}
    )


@router.get("/user/me")
async def user(caller: Caller) -> Response:
    """The permissions only tell ATLAS which buttons to offer. Each route checks for itself."""
    permissions = ["*"] if caller.may_write else ["read:*"]
    return json_response({"user": user_json(caller.name), "authz": {"permissions": permissions}})


@router.get("/source/sources")
async def sources() -> Response:
    return json_response([_SOURCE])


@router.get("/source/daimon/priority")
async def priority_sources() -> Response:
    return json_response(dict.fromkeys(_DAIMONS, _SOURCE))


@router.post(f"/cdmresults/{SOURCE_KEY}/conceptRecordCount")
def record_counts(snapshot: CurrentSnapshot, concept_ids: ConceptIds) -> Response:
    """Records and persons, alone and with descendants. A count under the threshold is 0."""
    ids, counts = pc.unique(pa.array(concept_ids, pa.int64())).to_numpy(), snapshot.counts
    columns = (counts.records, counts.descendant_records, counts.persons, counts.descendant_persons)

    def entries(block: slice) -> bytes:
        rows = snapshot.vocabulary.rows(ids[block])
        found = [np.where(rows == ABSENT, 0, column[rows]).tolist() for column in columns]
        return "".join(map('{{"{}":[{},{},{},{}]}},'.format, ids[block].tolist(), *found)).encode()

    return list_reply(len(ids), entries)


@router.api_route("/vocabulary/{rest:path}", methods=["GET", "POST"], include_in_schema=False)
@router.api_route("/cdmresults/{rest:path}", methods=["GET", "POST"], include_in_schema=False)
async def unknown() -> Response:
    raise NotFoundError(
        f"There is no such source or route. The source key is {SOURCE_KEY}; /docs has the routes."
    )


def user_json(name: str) -> dict[str, object]:
    return {"id": 1, "login": name, "name": name}
