import pkgutil

import radlib.report


def test_no_function_is_exported_under_a_modules_name():
    """Importing that module would replace the function."""
    modules = {module.name for module in pkgutil.iter_modules(radlib.report.__path__)}
    assert modules & set(radlib.report.__all__) == {"plots"}


def test_the_lessons_released_imports_work():
    from radlib.report import plots, real_examination
    from radlib.report.examination import examination

    assert examination is real_examination
    assert callable(plots.draw_slice)
