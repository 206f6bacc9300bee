"""The transcriptions in a Prodigy export, where `text` is the file's name and `answer` is a decision."""

from crowdtext.formats.answers.columns import Columns, is_constant, matching, missing, position
from crowdtext.formats.answers.rows import Batch, accepted, long_answers
from crowdtext.formats.answers.task_columns import task_columns
from crowdtext.formats.tables.table import Table

DECISIONS = {"accept": "accepted", "reject": "rejected", "ignore": "skipped"}
TYPED = ["transcript(ion)?", "user[ _]?input"]


def answers_in_prodigy(table: Table, columns: Columns, verbatim: bool) -> Batch:
    task = columns.find(table, "task")
    task = _recording_column(table) if task is None else task
    texts = columns.named_texts(table) or matching(table.names, TYPED)
    if not texts:
        raise missing(table, "text", rename=False)
    decision = table.names.index("answer")
    worker = columns.find(table, "worker")
    positions = {"task": task, "status": decision} | ({} if worker is None else {"worker": worker})
    answers = long_answers(table, positions, texts, verbatim)
    if worker is None:
        for at in (position(table, "_session_id"), position(table, "_annotator_id")):
            if at is not None:
                names = table.optional(at).reindex(answers.index)
                answers["worker"] = names.where(names != "", answers.get("worker", ""))
    answers["status"] = answers["status"].str.lower().replace(DECISIONS)
    inner = [at for at, name in enumerate(table.names) if name.startswith("_")]
    own = task_columns(table, task, [*positions.values(), *texts, *inner])
    return Batch(accepted(table, answers), own)


def _recording_column(table: Table) -> int:
    """The recording's path if that tells the inputs apart, or else Prodigy's hash of the input."""
    hashed = position(table, "_input_hash")
    for at in (position(table, name) for name in ("path", "audio", "video", "image")):
        if at is None:
            continue
        paths = table.optional(at)
        if (paths == "").any() or paths.str.startswith("data:").any():
            continue
        if hashed is None or is_constant(table.optional(hashed), paths):
            return at
    if hashed is None:
        raise missing(table, "task")
    return hashed
