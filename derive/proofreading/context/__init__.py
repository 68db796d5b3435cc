"""What a document has said when it comes to each formula. Nothing here judges.

Others use the names below.
"""

from derive.proofreading.context.offers import Offer, offers
from derive.proofreading.context.statements import Formula, Statements, tidy
from derive.proofreading.context.table import Mention
from derive.proofreading.context.tasks import Fact, Link, Role, Task

__all__ = ["Fact", "Formula", "Link", "Mention", "Offer", "Role", "Statements", "Task", "offers", "tidy"]
