from .recipe import Recipe, find_recipe

__all__ = ["Recipe", "find_recipe"]
