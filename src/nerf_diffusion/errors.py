"""The exceptions that users are meant to read."""


class UserError(Exception):
    """A problem that the user can fix, in one line that names the cause and the way out.

    Sentences that name an option or quote a library go in arguments after the first, which the studio's page omits.
    """

    def __str__(self) -> str:
        return " ".join(map(str, self.args))


class RejectedError(UserError):
    """The backbone's safety checker rejected a picture. Jobs with many people skip that one."""
