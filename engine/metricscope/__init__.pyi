"""The public names. Editors read this file, and `__init__.py` imports each on first use."""

from metricscope.data.dataset import Dataset as Dataset
from metricscope.data.descriptors.pretrained import Pretrained as Pretrained
from metricscope.data.loader import AmbiguousInput as AmbiguousInput
from metricscope.data.loader import ReadOptions as ReadOptions
from metricscope.data.loader import load as load
from metricscope.data.loader import preview as preview
from metricscope.errors import InputError as InputError
from metricscope.experiment.batch.compare import Comparison as Comparison
from metricscope.experiment.batch.compare import compare as compare
from metricscope.experiment.batch.sweep import Sweep as Sweep
from metricscope.experiment.batch.sweep import sweep as sweep
from metricscope.experiment.live.run import Run as Run
from metricscope.experiment.model.fitted import Model as Model
from metricscope.experiment.model_file import load_model as load_model
from metricscope.experiment.model_file import save as save
from metricscope.experiment.new_classes import score_new_classes as score_new_classes
from metricscope.experiment.sizes.shrinking import Shrinking as Shrinking
from metricscope.experiment.sizes.shrinking import shrink as shrink
from metricscope.experiment.spec import Spec as Spec
from metricscope.experiment.study import Study as Study
from metricscope.experiment.teaching.marks import Marks as Marks
from metricscope.experiment.teaching.suspects import mislabelled as mislabelled
from metricscope.experiment.teaching.suspects import near_duplicates as near_duplicates
from metricscope.experiment.teaching.teacher import Teacher as Teacher
from metricscope.learners.base import Learner as Learner
from metricscope.learners.baselines.spd.alpha_cml import AlphaCML as AlphaCML
from metricscope.learners.baselines.spd.cdl import CDL as CDL
from metricscope.learners.baselines.spd.leml import LEML as LEML
from metricscope.learners.baselines.spd.nearest_mean import NearestMean as NearestMean
from metricscope.learners.baselines.spd.rsr import RSR as RSR
from metricscope.learners.baselines.spd.spddr import SPDDR as SPDDR
from metricscope.learners.baselines.spd.tangent_logistic import TangentLogistic as TangentLogistic
from metricscope.learners.baselines.vector.euclidean import Euclidean as Euclidean
from metricscope.learners.baselines.vector.gmml import GMML as GMML
from metricscope.learners.baselines.vector.itml import ITML as ITML
from metricscope.learners.baselines.vector.kissme import KISSME as KISSME
from metricscope.learners.baselines.vector.lda import LDA as LDA
from metricscope.learners.baselines.vector.ldml import LDML as LDML
from metricscope.learners.baselines.vector.lfda import LFDA as LFDA
from metricscope.learners.baselines.vector.lmnn import LMNN as LMNN
from metricscope.learners.baselines.vector.nca import NCA as NCA
from metricscope.learners.catalogue import methods as methods
from metricscope.learners.catalogue import register as register
from metricscope.learners.drml.estimator import DRML as DRML
from metricscope.learners.explanation import explain_distance as explain_distance
from metricscope.learners.explanation import learned_directions as learned_directions
from metricscope.learners.losses import Loss as Loss
from metricscope.learners.metric import VectorMetric as VectorMetric
from metricscope.learners.set_to_set.estimator import SetToSet as SetToSet
from metricscope.learners.spd_distance import SPDDistance as SPDDistance
from metricscope.learners.step import Step as Step
from metricscope.learners.vector import VectorLearner as VectorLearner
from metricscope.optimize.iterate import StopReason as StopReason
from metricscope.settings import setting as setting

# The one import against the layers' direction.
from metricscope_app.pages.notebook import explore as explore

__version__: str
