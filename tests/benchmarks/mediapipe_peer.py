"""MediaPipe's face mesh on the images of an .npz file. It runs in an environment of its own, with no BayesLens.

Usage: python mediapipe_peer.py IMAGES.npz RESULTS.npz
"""

import sys
import time

import mediapipe
import numpy as np

POINTS = 478  # With the irises.

images, results, seconds = np.load(sys.argv[1]), {}, []
with mediapipe.solutions.face_mesh.FaceMesh(
    static_image_mode=True, max_num_faces=20, refine_landmarks=True
) as mesher:
    for name in images.files:
        image = images[name]
        start = time.perf_counter(), time.process_time()
        faces = mesher.process(image).multi_face_landmarks or []
        seconds.append([time.perf_counter() - start[0], time.process_time() - start[1]])
        fractions = np.reshape([[(at.x, at.y) for at in face.landmark] for face in faces], (-1, POINTS, 2))
        results[name] = fractions * image.shape[1::-1] - 0.5
np.savez(sys.argv[2], seconds=seconds, **results)
