<?xml version="1.0" encoding="UTF-8"?>
<component type="addon">
  <id>org.gimp.GIMP.gimp_correlate</id>
  <extends>org.gimp.GIMP</extends>
  <name>Correlate</name>
  <summary>Find, align, merge, stitch and retouch by correlation</summary>
  <description>
    <p>
      Adds eight filters to GIMP. Stack and Blend Layers makes one picture of a focus stack, a bracket, a burst or
      overlapping pieces. Stitch Panorama joins photographs into a level panorama.
      Find Matches selects every copy of a thing. Align Layers by Content registers
      a stack of frames, or joins scans and screenshots. Correlation Map shows how well a pattern matches each
      place. Replace Matches, Take from Another Layer and Make Seamless Tile retouch with what they find.
      They run on the processor, or through OpenCL on a graphics card.
    </p>
  </description>
  <metadata_license>CC0-1.0</metadata_license>
  <project_license>GPL-3.0-or-later</project_license>
  <provides>
    <binary>gimp-correlate</binary>
  </provides>
  <releases>
    <release version="0.1.0" date="2026-12-25"/>
  </releases>
</component>
