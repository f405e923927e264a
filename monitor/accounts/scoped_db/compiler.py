"""Adds each table's rule to the SELECT that reads it."""

from typing import Any

from django.db.backends.postgresql import compiler
from django.db.backends.postgresql.compiler import (
    SQLAggregateCompiler,
    SQLDeleteCompiler,
    SQLInsertCompiler,
    SQLUpdateCompiler,
)
from django.db.models.expressions import Col
from django.db.models.sql.datastructures import BaseTable, Join
from django.db.models.sql.where import ExtraWhere, WhereNode

from monitor.accounts.scoped_db import columns, rules
from monitor.accounts.visibility import current_scope

__all__ = ["SQLAggregateCompiler", "SQLCompiler", "SQLDeleteCompiler", "SQLInsertCompiler", "SQLUpdateCompiler"]


class SQLCompiler(compiler.SQLCompiler):
    where: Any

    def pre_sql_setup(self, with_col_aliases: bool = False) -> Any:
        prepared = super().pre_sql_setup(with_col_aliases)
        for alias, table in self.query.alias_map.items():
            if isinstance(table, BaseTable) and self.query.alias_refcount[alias] and (rule := self._rule(table)):
                nodes: list[Any] = [self.where, ExtraWhere([rule], [])]
                self.where = WhereNode([node for node in nodes if node is not None])
        return prepared

    def compile(self, node: Any) -> Any:
        sql, params = super().compile(node)
        if isinstance(node, Join) and not rules.is_implied(node.join_field) and (rule := self._rule(node)):
            sql = f"{sql} AND {rule}"  # in the ON clause, so that an outer join keeps its left side
        replace = columns.replacement_of(node.target) if isinstance(node, Col) and node.alias else None
        if replace and (scope := current_scope()).hidden:
            sql = f"({replace(rules.Lookups(scope), self.quote_name_unless_alias(node.alias), sql)})"
        return sql, params

    def _rule(self, table: Any) -> str:
        # Asked in this order, since finding the request's user reads tables that have no rule.
        if (model := rules.ruled_tables().get(table.table_name)) and (scope := current_scope()).hidden:
            return rules.Conditions(scope).seen(model, self.quote_name_unless_alias(table.table_alias))
        return ""
