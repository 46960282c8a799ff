"""The public API: a model, a subject, and the edited head from any camera."""
