AllCops:
  TargetRubyVersion: 3.1
  NewCops: enable
  SuggestExtensions: false
  Exclude:
    - "target/**/*"

Layout/LineLength:
  Max: 120

Style/StringLiterals:
  EnforcedStyle: double_quotes

Style/StringLiteralsInInterpolation:
  EnforcedStyle: double_quotes

# `native = shortcut or return super` reads as the control flow that it is.
Style/AndOr:
  EnforcedStyle: conditionals

# With the constant first, no cached value's own == is called.
Style/YodaCondition:
  Enabled: false

Style/Documentation:
  Include:
    - "ruby-gem/lib/**/*"

Metrics/AbcSize:
  Max: 25
  Exclude:
    - "ruby-gem/test/**/*"

Metrics/MethodLength:
  Max: 20
  Exclude:
    - "ruby-gem/test/**/*"

Metrics/ClassLength:
  Max: 200

# The hot paths are kept in one method each, as a call costs a tenth of a read.
Metrics/CyclomaticComplexity:
  Max: 12

Metrics/PerceivedComplexity:
  Max: 12

Metrics/ParameterLists:
  CountKeywordArgs: false
  Max: 6

# A cache's fetch is not Hash#fetch.
Style/RedundantFetchBlock:
  Enabled: false

Security/MarshalLoad:
  Exclude:
    - "ruby-gem/test/**/*"
