"""One small module a model family, behind the interface in `base`.

A learner trains on one fold in stages (more trees, less penalty, more steps) and leaves it to its caller to stop and to
choose a stage. It writes its own part of the ONNX graph, with all folds merged into few operators.
"""
