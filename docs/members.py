"""Keeps the API reference to methods and properties. mkdocs.yml loads this."""

import griffe


class MethodsAndProperties(griffe.Extension):
    """Drops fields, which the class's docstring lists, and whose live docstring is their type's."""

    def on_class_members(self, *, cls, **_):
        for name, member in list(cls.members.items()):
            if member.is_alias or not (member.is_function or "property" in member.labels):
                cls.del_member(name)
