"""What grows on a person: hair, a beard and the marks of age, as the portrait model draws them."""
