"""Gives each role of a catalogue its column, and says what was passed over."""

import shlex
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass

from starhop.catalogue.availability import WITHDRAWING, says_available
from starhop.catalogue.cells import Cells, says
from starhop.catalogue.exports.export import GENERAL, CatalogueExport
from starhop.catalogue.names import CATALOGUE_NAMES, SALE_NAMES, is_group_name, is_key_name, looks_like
from starhop.catalogue.prices import read_prices
from starhop.errors import LogError
from starhop.logs.columns import Roles, named, only
from starhop.logs.formats.table import NESTED, Column, SourceTable, excerpt, listing
from starhop.logs.names import candidates, plain_name
from starhop.logs.options import NO_COLUMN

_DISTINCT_PERCENT = 90
_WITHOUT = {
    "title": "so it shows no titles",
    "price": "so no rule on prices can apply",
    "availability": "so no item counts as out of stock",
}


@dataclass(frozen=True)
class RoleChooser:
    table: SourceTable
    cells: Cells
    export: CatalogueExport
    notes: list[str]

    def choose(
        self, settled: Mapping[str, str], without_role: Collection[str], known: Collection[str]
    ) -> Roles:
        """What is settled first, then the export's columns, then the usual names, then names like those.

        Only a column that holds anything is found. `known` has the ids that the catalogue should have.
        """
        roles = {role: one for role, name in settled.items() if (one := self._named(role, name))}
        barred = {self.cells.find(name) for name in self.export.no_role}
        usable = [
            column
            for column, texts in self.cells.columns.items()
            if any(texts) and column not in barred and column.name not in without_role
        ]
        for role in (role for role in CATALOGUE_NAMES if role not in settled):
            free = [one for one in usable if one not in roles.values()]
            free = [one for one in free if one.type != NESTED or role == "category"]
            if column := self._id(free, set(known)) if role == "id" else self._find(role, free):
                roles[role] = column
        sale = self.cells.find(*SALE_NAMES)
        if "price" not in {*roles, *settled} and sale and any(self.cells.values(sale)):
            roles["price"] = sale
        if "id" not in roles:
            raise LogError(
                f"Found no column of item ids in {self.table.name}. Name it with {option('id')}. "
                + self._contents()
            )
        return {role: roles[role] for role in CATALOGUE_NAMES if role in roles}

    def note_unused(self, roles: Roles, chosen: Collection[str]) -> None:
        """An export's declaration has already said what its other columns are."""
        used = {*roles.values(), self.cells.find(*SALE_NAMES)}
        for role, result in _WITHOUT.items():
            if role in chosen or (role in roles and (role == "title" or self.export is not GENERAL)):
                continue
            alike = [
                column.name
                for column, texts in self.cells.columns.items()
                if column not in used and any(texts) and looks_like(role, column.name)
            ]
            if role not in roles:
                remedy = "" if alike else f" {option(role)} names one."
                self.notes.append(f"The catalogue has no {role} column, {result}.{remedy}")
            if alike:
                self.notes.append(
                    f"Not used, though it looks like the {role}: {listing(alike, 5)}. "
                    f"{option(role, alike[0])} would use it."
                )

    def _named(self, role: str, name: str) -> Column | None:
        if role != "id" and name.lower() == NO_COLUMN:
            return None
        column = only(self.table, role, named(self.table, name, by_number=True), option(role))
        if column is None:
            raise LogError(f"{option(role, name)}: {self.table.name} has no such column. {self._contents()}")
        if column.type == NESTED and role != "category":
            raise LogError(f"{option(role, name)}: that column holds lists or objects, not single values.")
        return column

    def _declared(self, role: str, free: list[Column]) -> list[Column]:
        found = (self.cells.find(name) for name in self.export.columns.get(role, ()))
        return [*dict.fromkeys(column for column in found if column and column in free)]

    def _find(self, role: str, free: list[Column]) -> Column | None:
        if declared := self._declared(role, free):
            # Shopify's own taxonomy is often set for a few products only.
            most = max(map(self._count, declared)) if role == "category" else 0
            return next(column for column in declared if 2 * self._count(column) >= most)
        usual = [free[at] for at in candidates(role, [column.name for column in free], CATALOGUE_NAMES)]
        if column := only(self.table, role, usual, option(role)):
            return column
        alike = [one for one in free if looks_like(role, one.name) and self._is_readable(role, one)]
        alike = [one for one in alike if one != self.cells.find(*SALE_NAMES)]
        is_clear = len(alike) == 1 or role in ("title", "category", "brand")
        if alike and is_clear and role not in self.export.columns:
            return alike[0]
        return next(filter(self._withdraws, free), None) if role == "availability" else None

    def _withdraws(self, column: Column) -> bool:
        words = WITHDRAWING.get(plain_name(column.name))
        return words is not None and bool(says(self.cells.values(column), words).any())

    def _is_readable(self, role: str, column: Column) -> bool:
        texts = set(self.cells.values(column)) - {""}
        if role == "price":
            with suppress(LogError):
                return len(read_prices(texts, "", [])) == len(texts)
            return False
        return role != "availability" or None not in map(says_available, texts)

    def _id(self, free: list[Column], known: set[str]) -> Column | None:
        """The column that has the known ids, or else the first by its name that is mostly filled."""
        usual = ([one for one in free if plain_name(one.name) in tier] for tier in CATALOGUE_NAMES["id"])
        alike = [one for one in free if looks_like("id", one.name)]
        tiers = [tier for tier in (*([one] for one in self._declared("id", free)), *usual, alike) if tier]
        full = ([one for one in tier if 2 * self._count(one) >= len(self.cells)] for tier in tiers)
        best = next(filter(None, full), tiers[0] if tiers else [])
        if matched := self._matching(free, tiers, best, known):
            return matched
        column = only(self.table, "id", best, option("id"))
        if column and column not in tiers[0]:
            sparse = tiers[0][0]
            self.notes.append(
                f"The ids are from {column.name}, as only {self._count(sparse):,} of {len(self.cells):,} "
                f"rows have a {sparse.name}. {option('id', sparse.name)} would use that."
            )
        elif column and 2 * self._count(column) < len(self.cells) - 1:
            raise LogError(
                f"Only {self._count(column):,} of the {len(self.cells):,} rows of {self.table.name} have a "
                f"{column.name}. Name the column of ids with {option('id')}, even if it is that one. "
                + self._contents()
            )
        return column

    def _matching(
        self, free: list[Column], tiers: list[list[Column]], best: list[Column], known: set[str]
    ) -> Column | None:
        """Small numbers match by chance, so the usual choice yields only to one that has far more ids."""
        if not known:
            return None
        keys = [one for one in free if (is_key_name(one.name) or not tiers) and self._is_distinct(one)]
        groups = [one for one in free if is_group_name(one.name)]
        found = {
            column: len(known.intersection(self.cells.columns[column]))
            for column in (*best, *(one for tier in tiers for one in tier), *groups, *keys)
        }
        most = max(found, key=found.__getitem__, default=None)
        if most is None or not found[most]:
            return None
        is_plain = len(best) == 1 and best[0] in tiers[0]
        if is_plain and 3 * found[best[0]] >= 2 * found[most]:
            return best[0]
        if sum(
            found[one] == found[most] and self.cells.columns[one] != self.cells.columns[most] for one in best
        ):
            return None
        self.notes.append(
            f"The ids are from {most.name}, which has {found[most]:,} of the {len(known):,} known items. "
            f"{option('id')} chooses another column."
        )
        return most

    def _is_distinct(self, column: Column) -> bool:
        return 100 * len(set(self.cells.columns[column]) - {""}) >= _DISTINCT_PERCENT * self._count(column)

    def _count(self, column: Column) -> int:
        return len(self.cells) - self.cells.columns[column].count("")

    def _contents(self) -> str:
        if self.table.is_headless:
            last = len(self.table.columns)
            return f"It has no header, so give numbers from 1 to {last}, as in {option('id', '1')}."
        return f"Its columns are: {listing(self.table.names)}."


def option(role: str, name: str = "NAME") -> str:
    return f"--items-column {role}={shlex.quote(excerpt(name, 60))}"
