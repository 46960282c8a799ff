"""What a head is made of: the template, its parts and its rig."""
