"""Projects in the format of release 0.1.0, which kept a row for each answer."""

from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from conceptset.store.saved import FILE_NAME, projects
from conceptset.store.saved.backup import restore
from conceptset.store.saved.database import FORMAT_TABLE, MIGRATIONS, open_saved_work
from conceptset.store.saved.schema import now
from conceptset.variables.projects import start_or_resume
from conceptset.variables.reading import File, read_inputs
from conceptset.variables.review import MappingReview

CONTENT = {
    "variables": [["a", "", "Grip force", ""], ["b", "", "Tea", ""]],
    "examples": [],
    "classes": {},
    "method": "published",  # An option that is gone: the project opens all the same.
    "glossary": {},
}
ANSWERS = [(1, 0, "Grip", "ann"), (2, 1, "Thé", "ann"), (1, 1, "", "ann"), (1, 0, "Pinch", "bob")]


def write_old_format(url):
    engine = sa.create_engine(url, poolclass=sa.NullPool)
    with engine.begin() as connection:
        config = Config(attributes={"connection": connection, "version_table": FORMAT_TABLE})
        config.set_main_option("script_location", str(MIGRATIONS))
        command.upgrade(config, "0002")
        project, answer = (
            sa.Table(name, sa.MetaData(), autoload_with=connection)
            for name in ("mapping_project", "mapping_answer")
        )
        shared = {"variables": 2, "created_by": "ann", "created_at": now(), "content": CONTENT}
        connection.execute(project.insert(), [shared | {"name": name} for name in "ABC"])
        titles = ("project_id", "variable", "label", "author")
        rows = [dict(zip(titles, row, strict=True), answered_at=now()) for row in ANSWERS]
        connection.execute(answer.insert(), rows)


@pytest.mark.parametrize("from_backup", [False, True])
def test_old_projects_keep_their_answers_authors_and_undo(tmp_path, url, from_backup):
    own = url.get_secret_value() if url else f"sqlite:///{tmp_path / FILE_NAME}"
    write_old_format(f"sqlite:///{tmp_path / 'backup'}" if from_backup else own)
    with closing(open_saved_work(tmp_path, url)) as saved:
        if from_backup:
            restore(saved, tmp_path / "backup", replace=False)
        listed = projects.list_projects(saved)
        assert [(p.name, answered) for p, answered in listed.items()] == [
            ("A", 2),
            ("B", 1),
            ("C", 0),
        ]
        same = read_inputs([File("d", b"id,label\na,Grip force\nb,Tea")], None, None, True)
        review = MappingReview(saved, start_or_resume(saved, "A", same, {}, "ann"), None)
        assert review.progress().answers == {0: "Pinch", 1: ""}
        assert len(review.progress().contradictions) == 1
        review.undo("bob")
        assert review.progress().answers == {0: "Grip", 1: ""}
