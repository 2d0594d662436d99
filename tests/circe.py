"""The SQL by which circe, and so ATLAS, resolves an expression."""

from circe.vocabulary.concept import ConceptSetExpression
from circe.vocabulary.concept_set_expression_query_builder import ConceptSetExpressionQueryBuilder


def bare_expression(items):
    return {
        "items": [
            {
                "concept": {"CONCEPT_ID": item.concept_id},
                "isExcluded": item.excluded,
                "includeDescendants": item.descendants,
                "includeMapped": item.mapped,
            }
            for item in items
        ]
    }


def circe_sql(expression, schema):
    parsed = ConceptSetExpression.model_validate(expression)
    sql = ConceptSetExpressionQueryBuilder().build_expression_query(parsed)
    return sql.replace("@vocabulary_database_schema", schema)
