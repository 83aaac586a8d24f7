import pandas as pd


def test_the_published_tables_become_the_recorded_ones(sources, data):
    for file in data("source-tables/breast").iterdir():
        sources.serve("breast-radiogenomics", file.name, file.read_bytes(), pin=False)
    folder = sources.fetch("breast-radiogenomics")
    for name in ("features.csv", "expression_scores.csv"):
        ours, theirs = (pd.read_csv(top / name) for top in (folder, data("breast-radiogenomics")))
        pd.testing.assert_frame_equal(ours, theirs, rtol=1e-12)
