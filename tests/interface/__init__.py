"""The interface of each release, and the means to find out what a binary has of it.

An interface is a mapping from subjects, such as "commands" or "output/fit", to listings. A listing maps each name to
its type, both as text. A release's folder has one file for each subject, and is never edited.
"""
