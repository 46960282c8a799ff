"""From a subject and a prompt to pictures: independent views, or views of a baked surface."""
