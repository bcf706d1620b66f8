"""The learner for each family of candidates."""

from collections.abc import Callable

from rowcast.learners.base import Learner
from rowcast.learners.batch_ensemble import BatchEnsemble
from rowcast.learners.boosting import Boosting
from rowcast.learners.classic import DecisionTree, NaiveBayes, NeuralNetwork
from rowcast.learners.forest import Forest
from rowcast.learners.kernel import Kernel
from rowcast.learners.linear import Linear
from rowcast.learners.neighbours import Neighbours
from rowcast.learners.network import Network
from rowcast.learners.svm import SupportVectors
from rowcast.learners.text import Text

_AUTO = (Linear, Boosting, Forest, Kernel, Network, BatchEnsemble, Text)
_CLASSIC = (Neighbours, DecisionTree, NeuralNetwork, SupportVectors, NaiveBayes)
LEARNERS: dict[str, Callable[..., Learner]] = {learner.family.name: learner for learner in (*_AUTO, *_CLASSIC)}
