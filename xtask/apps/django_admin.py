"""Django's admin on two models: django_admin.py PORT FOLDER PASSWORD. It lists its books in FOLDER/books.txt."""

import secrets
import sys
from pathlib import Path

import django
from django.conf import settings

port, folder, password = sys.argv[1:]
CONTRIB = ["admin", "auth", "contenttypes", "sessions", "messages", "staticfiles"]
settings.configure(
    DEBUG=True,
    SECRET_KEY=secrets.token_hex(),
    ROOT_URLCONF=__name__,
    STATIC_URL="static/",
    DEFAULT_AUTO_FIELD="django.db.models.AutoField",
    DATABASES={
        "default": {"ENGINE": "django.db.backends.sqlite3", "NAME": f"{folder}/db"}
    },
    INSTALLED_APPS=["library", *(f"django.contrib.{name}" for name in CONTRIB)],
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
    ],
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "APP_DIRS": True,
            "OPTIONS": {
                "context_processors": [
                    "django.template.context_processors.request",
                    "django.contrib.auth.context_processors.auth",
                    "django.contrib.messages.context_processors.messages",
                ]
            },
        }
    ],
)
django.setup()
urlpatterns = []


def main():
    from django.contrib import admin
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.db.models.signals import post_save
    from django.urls import path
    from library.models import Author, Book

    def list_books(**_):
        lines = [
            f"{book.title}, {book.author}, {book.published}\n"
            for book in Book.objects.all()
        ]
        Path(folder, "books.txt").write_text("".join(lines))

    admin.site.register([Author, Book])
    urlpatterns.append(path("admin/", admin.site.urls))
    post_save.connect(list_books, Book)
    call_command("migrate", run_syncdb=True)
    User.objects.create_superuser("ann", password=password)
    call_command("runserver", f"127.0.0.1:{port}", use_reloader=False)


main()
