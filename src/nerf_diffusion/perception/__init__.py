"""From a photo to observations: faces, landmarks, parts and a matte."""
