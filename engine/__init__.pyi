from .denoising.noise import estimate_noise as estimate_noise
from .errors import BayesLensError as BayesLensError
