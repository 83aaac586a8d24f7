from .cohort import check_cohort

__all__ = ["check_cohort"]
