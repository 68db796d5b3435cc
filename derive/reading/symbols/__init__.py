"""What each name is: its identity, kind, shape and domain.

`names`, `facts` and `operators` recognise things by their form, and anyone may use them. `Survey` takes a first look
at a claim, and a `Scope` holds what each name stands for while it is read.
"""
