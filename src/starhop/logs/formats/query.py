"""The user's own SQL, for exports that no rule of ours fits."""

import duckdb

from starhop.errors import LogError
from starhop.logs.database import Database, blaming, identifier
from starhop.logs.findings import Findings
from starhop.logs.formats.table import BROKEN, NESTED, SourceTable, refusal, too_many, unreadable_note
from starhop.logs.formats.typed import open_relation
from starhop.logs.log_account import UNREADABLE


def run_query(database: Database, tables: list[SourceTable], query: str, findings: Findings) -> SourceTable:
    """Run one SELECT on the table `log`. It may come from a model folder, so it can reach no file."""
    with blaming("--query"):
        statements = database.connection.extract_statements(query)
    if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
        raise LogError("--query must be one SELECT statement that reads the table named log.")
    with blaming(", ".join(table.name for table in tables[:3])):
        findings.drop(UNREADABLE, _count_broken(database, tables, findings.notes))
        database.run("CREATE TABLE log AS " + " UNION ALL BY NAME ".join(map(_with_own_names, tables)))
    findings.notes.extend(note for table in tables for note in table.notes)
    database.run("SET enable_external_access = false")
    database.run("RESET memory_limit")  # DuckDB cannot spill all that a query may ask for, such as lists.
    with blaming("the log with --query"):
        database.interruptibly(lambda: database.connection.sql(query).create("answer"))
    database.run("DROP TABLE log")
    database.limit_memory()
    return open_relation(database, "the result of --query", "answer")


def _count_broken(database: Database, tables: list[SourceTable], notes: list[str]) -> int:
    counts = "SELECT count(*), count(*) FILTER (broken), min(record) FILTER (broken) FROM ({})"
    rows, broken, firsts = zip(*(database.run(counts.format(table.sql))[0] for table in tables), strict=True)
    if sum(broken):
        table, record = next(pair for pair in zip(tables, firsts, strict=True) if pair[1])
        if too_many(sum(broken), sum(rows)):
            raise refusal(sum(broken), sum(rows), table, record, BROKEN)
        notes.append(unreadable_note(sum(broken), table, record, BROKEN))
    return int(sum(broken))


def _with_own_names(table: SourceTable) -> str:
    values = (
        (f"try_cast({one.sql} AS JSON)" if one.type == NESTED else one.sql) + f" AS {identifier(one.name)}"
        for one in table.columns
        if one.name
    )
    return f"SELECT {', '.join(values)} FROM ({table.sql}) WHERE NOT broken"
