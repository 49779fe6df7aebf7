"""Other tools' answers for a pair of frames, as matrices from the second to the first; None where they give up."""

import functools

import cv2
import numpy as np
from skimage.registration import phase_cross_correlation

from align_kinds import shift, square

ECC_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-6)


def grey(frame):
    frame = (
        frame if frame.ndim == 2 else frame[..., 0] if frame.shape[2] == 2 else cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)
    )
    return frame if frame.dtype == np.uint8 else cv2.normalize(frame, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)


def sift_features(frame):
    return cv2.SIFT_create().detectAndCompute(grey(frame), None)


def sift_matches(fixed, moving):
    """The places of the features that pass Lowe's ratio test."""
    if min(len(fixed[0]), len(moving[0])) < 2:
        return np.zeros((2, 0, 2))
    nearest = cv2.BFMatcher().knnMatch(moving[1], fixed[1], k=2)
    good = [best for best, second in nearest if best.distance < 0.75 * second.distance]
    return np.reshape([(fixed[0][one.trainIdx].pt, moving[0][one.queryIdx].pt) for one in good], (-1, 2, 2)).swapaxes(
        0, 1
    )


def sift_homography(fixed, moving):
    here, there = sift_matches(fixed, moving)
    return cv2.findHomography(there, here, cv2.USAC_MAGSAC, 3)[0] if len(here) >= 4 else None


def misfit_between(fixed, aligned):
    """The median and the 90th percentile of the distances between matches, of those under 30 pixels apart."""
    distances = np.hypot(*np.subtract(*sift_matches(sift_features(fixed), sift_features(aligned))).T)
    return np.percentile(np.append(distances[distances < 30], 30), (50, 90))


def sift_misfit(fixed, moving, matrix):
    return misfit_between(fixed, cv2.warpPerspective(moving, matrix, fixed.shape[1::-1], flags=cv2.INTER_CUBIC))


def by_sift(fixed, moving, motion="perspective"):
    """With the motion's own model, and refined by ECC unless that runs away."""
    here, there = map(np.ascontiguousarray, sift_matches(sift_features(fixed), sift_features(moving)))
    if len(here) < 4:
        return None
    if motion in ("rigid", "similarity"):
        rough, model = (
            cv2.estimateAffinePartial2D(there, here)[0],
            cv2.MOTION_EUCLIDEAN if motion == "rigid" else cv2.MOTION_AFFINE,
        )
    elif motion == "affine":
        rough, model = cv2.estimateAffine2D(there, here)[0], cv2.MOTION_AFFINE
    else:
        rough, model = cv2.findHomography(there, here, cv2.USAC_MAGSAC, 3)[0], cv2.MOTION_HOMOGRAPHY
    if rough is None or abs(np.linalg.det(square(rough))) < 1e-6:
        return None
    try:
        fine = square(cv2.findTransformECC(grey(moving), grey(fixed), np.float32(rough), model, ECC_CRITERIA)[1])
    except cv2.error:
        return square(rough)
    before, after = (cv2.perspectiveTransform(there[None], square(matrix)) for matrix in (rough, fine))
    return fine if np.median(np.abs(after - before)) < 3 else square(rough)


def by_scikit_image(fixed, moving):
    return shift(*phase_cross_correlation(grey(fixed), grey(moving), upsample_factor=100)[0][::-1])


def by_phase_correlate(fixed, moving):
    window = cv2.createHanningWindow(fixed.shape[1::-1], cv2.CV_32F)
    return shift(*cv2.phaseCorrelate(np.float32(grey(moving)), np.float32(grey(fixed)), window)[0])


def by_ecc(fixed, moving):
    """Started from phaseCorrelate's shift."""
    start = np.float32(by_phase_correlate(fixed, moving)[:2])
    try:
        return square(cv2.findTransformECC(grey(moving), grey(fixed), start, cv2.MOTION_TRANSLATION)[1])
    except cv2.error:
        return None


def peers_for(case):
    if len(case.frames) > 2 or case.frames[0].shape != case.frames[1].shape:
        return {}
    if case.motion not in ("shift", "horizontal", "vertical"):
        return {"SIFT and ECC": functools.partial(by_sift, motion=case.motion)}
    return {"ECC": by_ecc, "phase_cross_correlation": by_scikit_image, "phaseCorrelate": by_phase_correlate}
