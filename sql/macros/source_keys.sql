{# A source_key is normally an item's key. These two sentinels are above all item keys.
   `source_key % self_key_offset` restores the item key, or gives a key that no item has. #}

{# Added to an item's key: a source whose only candidate is that item. #}
{% set self_key_offset = 1073741824 %}

{# The source that is in every user's profile. It represents no item. #}
{% set global_key = 2147483647 %}
