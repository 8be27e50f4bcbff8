from .errors import BayesLensError as BayesLensError
