"""Local regression, after Cleveland and Grosse (1991).

Polynomials are fitted only at the corners of a k-d tree's cells, and blended in between. Points
are held a coordinate to a row.
"""
