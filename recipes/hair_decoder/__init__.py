"""The hair decoder, which draws strands, hairlines and beards."""
