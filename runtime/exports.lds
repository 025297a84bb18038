/* What the shared libraries export. C++ names are matched in mangled form, which leaves out instances of standard
   and Abseil templates whose arguments merely mention one of our types. */
{
  global:
    rt*;
    acl*;
    ascend_fake_*;
    _ZN2ge*;
    _ZNK2ge*;
    _ZT[VTISHW]N2ge*;
    _ZT[hv]*_N2ge*;
    _ZN11ascend_fake*;
    _ZNK11ascend_fake*;
    _ZT[VTISHW]N11ascend_fake*;
    _ZT[hv]*_N11ascend_fake*;
  local:
    *;
};
