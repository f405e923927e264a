"""Adds each table's rule to the SELECT that reads it."""

from typing import Any

from django.db.backends.postgresql import compiler
from django.db.backends.postgresql.compiler import (
    SQLAggregateCompiler,
    SQLDeleteCompiler,
    SQLInsertCompiler,
    SQLUpdateCompiler,
)
from django.db.models.sql.datastructures import BaseTable, Join
from django.db.models.sql.where import ExtraWhere, WhereNode

from monitor.accounts.scoped_db import rules
from monitor.accounts.visibility import hidden_now

__all__ = ["SQLAggregateCompiler", "SQLCompiler", "SQLDeleteCompiler", "SQLInsertCompiler", "SQLUpdateCompiler"]


class SQLCompiler(compiler.SQLCompiler):
    where: Any

    def pre_sql_setup(self, with_col_aliases: bool = False) -> Any:
        prepared = super().pre_sql_setup(with_col_aliases)
        for alias, table in self.query.alias_map.items():
            if isinstance(table, BaseTable) and self.query.alias_refcount[alias] and (rule := self._rule(table)):
                self.where = WhereNode([node for node in (self.where, ExtraWhere([rule], [])) if node is not None])
        return prepared

    def compile(self, node: Any) -> Any:
        sql, params = super().compile(node)
        if isinstance(node, Join) and not rules.is_implied(node.join_field) and (rule := self._rule(node)):
            sql = f"{sql} AND {rule}"  # in the ON clause, so that an outer join keeps its left side
        return sql, params

    def _rule(self, table: Any) -> str:
        # Asked in this order, since finding the request's user reads tables that have no rule.
        if (model := rules.ruled_tables().get(table.table_name)) and (hidden := hidden_now()):
            return rules.visible(model, self.quote_name_unless_alias(table.table_alias), hidden)
        return ""
