from .denoising.noise import estimate_noise as estimate_noise
from .errors import BayesLensError as BayesLensError
from .images import psnr as psnr
from .images import read_image as read_image
from .images import ssim as ssim
from .images import write_image as write_image
from .jobs import use_threads as use_threads
