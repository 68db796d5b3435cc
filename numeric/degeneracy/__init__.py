"""What the data cannot decide. Fitting and the certificate may use any module.

`diagnosis` names separation and collinearity. Under a penalty, `ties` shares a coefficient among dependent columns, and
`shifts` settles what all the classes have in common.
"""
