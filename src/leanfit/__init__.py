"""leanfit"""
