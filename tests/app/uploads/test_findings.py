"""What the preview says about a file."""

import metricscope as ms
from metricscope_app.uploads.findings import examine
from tests.support.own_files import classes_in_wide_features


def test_the_preview_promises_no_scaling_that_training_would_not_do(tmp_path):
    classes_in_wide_features().to_csv(tmp_path / "wide.csv", index=False)
    assert "without scaling" in examine([tmp_path / "wide.csv"], {}, ms.Spec("wide")).plan[0]
