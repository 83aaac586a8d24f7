from .expression import log_expression, reference_of, standardise, standardise_against
from .gene_sets import GeneSets
from .scores import (
    activity_table,
    enrichment,
    factor_activity,
    first_component,
    geometric_mean,
    pathway_activity,
)

__all__ = [
    "GeneSets",
    "activity_table",
    "enrichment",
    "factor_activity",
    "first_component",
    "geometric_mean",
    "log_expression",
    "pathway_activity",
    "reference_of",
    "standardise",
    "standardise_against",
]
