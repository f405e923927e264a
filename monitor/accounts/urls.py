from django.contrib import admin
from django.urls import path
from django.views.i18n import set_language

from monitor.accounts import password_pages

urlpatterns = [
    path("language/", set_language, name="set_language"),
    # Listed before the admin's own page at this address, which writes no audit event.
    path("admin/password_change/", admin.site.admin_view(password_pages.ChangeView.as_view()), name="password_change"),
    path("admin/password_reset/", password_pages.AskForLinkView.as_view(), name="password_reset"),
    path("admin/password_reset/done/", password_pages.LinkAskedView.as_view(), name="password_reset_done"),
    path("admin/reset/<uidb64>/<token>/", password_pages.RecoverView.as_view(), name="password_reset_confirm"),
]
