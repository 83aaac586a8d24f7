from .recipe import Found, Recipe, find_recipe
from .settings import checked, make_settings

__all__ = ["Found", "Recipe", "checked", "find_recipe", "make_settings"]
